# The components of the TBM paper's baselines, with MMDetection's defaults. They override those of rcnn.py.

resnet_options = dict(out_indices=[1, 2, 3, 4], frozen=["conv1", "bn1", "layer1"], drop_path_rate=0.0)
resnet50 = dict(name="resnet50.a1_in1k", **resnet_options)
resnet101 = dict(name="resnet101.a1_in1k", **resnet_options)
resnet_neck = dict(in_channels=[256, 512, 1024, 2048])
mask_head_disabled = dict(mask_head=None, mask_roi_extractor=None)

cascade_rcnn = dict(
    type="CascadeRCNN",
    neck=resnet_neck,
    rpn_head=dict(loss_bbox=dict(type="SmoothL1Loss", beta=1 / 9)),
    roi_head=dict(
        type="CascadeRoIHead",
        num_stages=3,
        stage_loss_weights=[1, 0.5, 0.25],
        bbox_head=[
            dict(
                type="Shared2FCBBoxHead",
                in_channels=256,
                num_classes=3,
                reg_class_agnostic=True,
                bbox_coder=dict(
                    type="DeltaXYWHBBoxCoder", target_stds=[target_std, target_std, 2 * target_std, 2 * target_std]
                ),
            )
            for target_std in (0.1, 0.05, 0.033)
        ],
        **mask_head_disabled,
    ),
    train_cfg=dict(
        rpn_proposal=dict(max_per_img=2000),
        rcnn=[
            dict(
                assigner=dict(type="MaxIoUAssigner", pos_iou_thr=iou, neg_iou_thr=iou, match_low_quality=False),
                sampler=dict(type="RandomSampler", num=512, pos_fraction=0.25, add_gt_as_proposals=True),
                pos_weight=-1,
            )
            for iou in (0.5, 0.6, 0.7)
        ],
    ),
)

imagenet_preprocessor = dict(type="DetDataPreprocessor", mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375])
# tbm reads only iou_threshold.
one_stage_test_cfg = dict(score_thr=0.01, nms=dict(type="nms", iou_threshold=0.5), nms_pre=1000, max_per_img=100)

retinanet = dict(
    type="RetinaNet",
    data_preprocessor=imagenet_preprocessor,
    neck=dict(type="FPN", out_channels=256, start_level=1, add_extra_convs="on_input", num_outs=5, **resnet_neck),
    bbox_head=dict(
        type="RetinaHead",
        num_classes=3,
        in_channels=256,
        loss_cls=dict(type="FocalLoss", use_sigmoid=True, gamma=2.0, alpha=0.25),
        loss_bbox=dict(type="L1Loss"),
    ),
    train_cfg=dict(
        assigner=dict(type="MaxIoUAssigner", pos_iou_thr=0.5, neg_iou_thr=0.4, min_pos_iou=0),
        allowed_border=-1,
        pos_weight=-1,
    ),
    test_cfg=one_stage_test_cfg,
)
