# Gymnasium's CliffWalking-v1 with is_slippery=True: one move in three goes as intended.
defaults:
  - cliff_book
  - _self_

slip: 0.6666666666666666
