"""MECSegNet, the dual-stream network with multi-encoding contrastive learning."""
