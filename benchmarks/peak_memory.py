"""Runs a command, then prints its peak memory in kilobytes.

Linux starts a child's peak at its parent's, so the parent has to be as small as this.
"""

import os
import sys

_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("peak", usage.ru_maxrss)
sys.exit(bool(status))
