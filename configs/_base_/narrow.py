# Overrides that let the R-CNN of rcnn.py train in minutes on a CPU.

# At the stock width of 256, the pyramid and the heads cost more than the backbone.
narrow_channels = 96
# Stock is 1,000 proposals and 512 regions, for photographs ten times a patch's area.
proposal_limits = dict(nms_pre=300, max_per_img=100)

narrow_model = dict(
    neck=dict(out_channels=narrow_channels),
    # Anchors from 8 px, where stock starts at 32; a low min_pos_iou still assigns an anchor to every pore.
    rpn_head=dict(in_channels=narrow_channels, feat_channels=narrow_channels, anchor_generator=dict(scales=[2, 4])),
    roi_head=dict(
        bbox_roi_extractor=dict(out_channels=narrow_channels, roi_layer=dict(sampling_ratio=2)),
        bbox_head=dict(
            in_channels=narrow_channels, fc_out_channels=512, reg_class_agnostic=True, loss_bbox=dict(loss_weight=2)
        ),
        mask_roi_extractor=dict(out_channels=narrow_channels, roi_layer=dict(sampling_ratio=2)),
        mask_head=dict(in_channels=narrow_channels, conv_out_channels=48, num_convs=2, class_agnostic=True),
    ),
    train_cfg=dict(
        rpn=dict(assigner=dict(pos_iou_thr=0.6, min_pos_iou=0.1), sampler=dict(num=128)),
        rpn_proposal=proposal_limits,
        rcnn=dict(sampler=dict(num=64)),
    ),
    test_cfg=dict(rpn=proposal_limits, rcnn=dict(nms=dict(iou_threshold=0.4))),
)

screen = 0.2
lighting_augmentation = dict(lighting=0.2)
# The backbone keeps the paper's rate. Randomly initialized layers need a higher one on a short schedule.
new_layer_options = dict(lr_mult=6)
short_schedule_optimizer = dict(
    paramwise_cfg=dict(
        custom_keys=dict(neck=new_layer_options, rpn_head=new_layer_options, roi_head=new_layer_options)
    ),
    clip_grad=dict(max_norm=10),
)
