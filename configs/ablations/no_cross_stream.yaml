# MECSegNet without the cross-stream loss.
model:
  init_args: {cross_weight: 0.0}
