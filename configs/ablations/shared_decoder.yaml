# Dental-CMAE with one decoder for both masks.
model:
  init_args: {shared_decoder: true}
