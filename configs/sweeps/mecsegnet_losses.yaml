# MECSegNet, table 5: the terms of the pretraining loss.
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  pretrain.config:
    values:
      - configs/ablations/local_only.yaml
      - configs/ablations/global_only.yaml
      - configs/ablations/no_cross_stream.yaml
      - configs/ablations/none.yaml
  seed: {values: [0, 1, 2]}
program: dental-lightning
command:
  - ${env}
  - ${program}
  - trial
  - --pretrain_config=configs/mecsegnet.yaml
  - --finetune_config=configs/mecsegnet_finetune.yaml
  - --finetune.data.label_fraction=0.2
  - ${args}
