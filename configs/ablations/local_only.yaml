# MECSegNet with the local loss alone.
model:
  init_args: {global_weight: 0.0, cross_weight: 0.0}
