# MECSegNet with the global loss alone.
model:
  init_args: {local_weight: 0.0, cross_weight: 0.0}
