# Dental-CMAE, table 3: plain or hierarchical attention in the decoder.
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  pretrain.model.hierarchical: {values: [false, true]}
  seed: {values: [0, 1, 2]}
program: dental-lightning
command:
  - ${env}
  - ${program}
  - trial
  - --pretrain_config=configs/cmae.yaml
  - --finetune_config=configs/cmae_finetune.yaml
  - ${args}
