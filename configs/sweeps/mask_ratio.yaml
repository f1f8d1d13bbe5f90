# Dental-CMAE, table 4.
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  pretrain.model.mask_ratio: {values: [0.3, 0.4, 0.5, 0.6, 0.7]}
  seed: {values: [0, 1, 2]}
program: dental-lightning
command:
  - ${env}
  - ${program}
  - trial
  - --pretrain_config=configs/cmae.yaml
  - --finetune_config=configs/cmae_finetune.yaml
  - ${args}
