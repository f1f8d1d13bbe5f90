# Dental-CMAE with one mask.
model:
  init_args: {dual_branch: false}
