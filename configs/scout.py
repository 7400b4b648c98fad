# The fast detector and the default of `tbm train`: 0.35 M parameters, trained from scratch.

model = dict(
    type="Scout",
    data_preprocessor=dict(type="DetDataPreprocessor"),
    num_classes=3,
    widths=[16, 32, 64, 96],
    depths=[1, 1, 2],
    box_head=None,  # Decided by the labels.
    anomaly_head=True,
)

# The network sees less than 160 px to each side, so with this margin a cut changes nothing.
layout = dict(block_wh=(2560, 2048), margin=160, bands=True)
smoothing = 0
precisions = ["int8", "bfloat16", "float16"]
patches = dict(
    size_wh=(192, 192),
    batch=16,
    near_defects=0.55,
    near_false_alarms=0.25,
    # Bands are padded to a multiple of 32 px. A network that never saw padding takes it for defects.
    overhang=32,
    zoom=1.35,
    stretch=1.3,
    tilt=15,
    spin=0.3,
    lighting=0.3,
    grain=6,
    capture_faults=0.3,
    anomalies=0.45,
    paste=0.5,
    enlarge=0.15,
    by_size=0.5,
    shrink=2.5,
)
schedule = dict(minutes=5)
optim_wrapper = dict(
    optimizer=dict(type="MuonAdamW", lr=0.01, weight_decay=0.05),
    paramwise_cfg=dict(norm_decay_mult=0, bias_decay_mult=0),
)
