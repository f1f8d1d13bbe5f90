# MECSegNet, table 4. Leaving PnP-3D out only approximates its baseline.
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  model.backbone.pnp: {values: [false, true]}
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
