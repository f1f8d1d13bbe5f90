# Dental-CMAE, table 2: one branch, a shared decoder, separate decoders.
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  pretrain.config:
    values:
      - configs/ablations/single_branch.yaml
      - configs/ablations/shared_decoder.yaml
      - configs/ablations/none.yaml
  seed: {values: [0, 1, 2]}
program: dental-lightning
command:
  - ${env}
  - ${program}
  - trial
  - --pretrain_config=configs/cmae.yaml
  - --finetune_config=configs/cmae_finetune.yaml
  - ${args}
