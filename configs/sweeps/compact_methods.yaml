# Every method and baseline at compact size, on the same jaws for the same time, then tested.
# Each gets half a core-hour, its pretraining included.
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  finetune_config:
    values:
      - configs/compact/pointnet2.yaml
      - configs/compact/dgcnn.yaml
      - configs/compact/meshsegnet.yaml
      - configs/compact/tsgcnet.yaml
      - configs/compact/pointmae_finetune.yaml
      - configs/compact/cmae_finetune.yaml
      - configs/compact/mecsegnet_finetune.yaml
program: dental-lightning
command:
  - ${env}
  - ${program}
  - trial
  - --test=true
  - --core_minutes=30
  - --finetune.config=configs/3d-iosseg.yaml
  - --finetune.data.variants=8
  - --finetune.data.recapture=false
  - ${args}
