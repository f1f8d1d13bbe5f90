# The share of labelled patients, without and with pretraining.
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  finetune.data.label_fraction: {values: [0.1, 0.2, 0.5, 1.0]}
  pretraining: {values: [false, true]}
  seed: {values: [0, 1, 2]}
program: dental-lightning
command:
  - ${env}
  - ${program}
  - trial
  - --pretrain_config=configs/mecsegnet.yaml
  - --finetune_config=configs/mecsegnet_finetune.yaml
  - ${args}
