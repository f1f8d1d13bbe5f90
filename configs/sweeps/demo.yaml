# A small sweep on synthetic jaws, which it makes itself.
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  pretrain.model.mask_ratio: {values: [0.4, 0.6]}
  seed: {values: [0, 1]}
program: dental-lightning
command:
  - ${env}
  - ${program}
  - trial
  - --pretrain_config=configs/demo/cmae.yaml
  - --finetune_config=configs/demo/cmae_finetune.yaml
  - --synthetic=true
  - --pretrain.trainer.max_steps=32
  - --finetune.trainer.max_steps=80
  - ${args}
