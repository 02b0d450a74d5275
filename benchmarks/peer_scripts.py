"""What a user would write without anchorviz: python peer_scripts.py NAME OUTPUT_FOLDER PROCESSES PICTURE...

Each imports only what it needs, as start-up is part of what is timed.
"""

import sys
from pathlib import Path

SHAPES = [(0.75, 1), (0.5, 1), (0.25, 1), (0.75, 2), (0.75, 0.5)]
LABELS = [f"s={size}, r={ratio}" for size, ratio in SHAPES]


def centre_boxes(height, width):
    halves = [(s * (width * height * r) ** 0.5 / 2, s * (width * height / r) ** 0.5 / 2) for s, r in SHAPES]
    return [(width / 2 - x, height / 2 - y, width / 2 + x, height / 2 + y) for x, y in halves]


def plot(image, boxes, output):
    import matplotlib.pyplot as plt

    height, width = image.shape[:2]
    figure = plt.figure(figsize=(width / 100, height / 100), dpi=100)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(image)
    axes.axis("off")
    for number, (x1, y1, x2, y2) in enumerate(boxes):
        axes.add_patch(plt.Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, color=f"C{number}", linewidth=2))
        axes.text(x1, y1, LABELS[number], bbox={"facecolor": f"C{number}"})
    figure.savefig(output)
    plt.close(figure)


def pyplot(picture, output):
    import matplotlib.pyplot as plt

    image = plt.imread(picture)
    plot(image, centre_boxes(*image.shape[:2]), output)


def with_d2l(picture, output):
    import torch
    from d2l import torch as d2l

    image = d2l.plt.imread(picture)
    height, width = image.shape[:2]
    boxes = d2l.multibox_prior(torch.zeros(1, 3, height, width), [0.75, 0.5, 0.25], [1, 2, 0.5])
    boxes = boxes.view(height, width, 5, 4)[height // 2, width // 2] * torch.tensor([width, height] * 2)
    d2l.show_bboxes(d2l.plt.imshow(image).axes, boxes, LABELS)
    d2l.plt.savefig(output)


def supervision(picture, output):
    import cv2
    import numpy as np
    import supervision as sv

    image = cv2.imread(str(picture))
    found = sv.Detections(np.array(centre_boxes(*image.shape[:2])), class_id=np.arange(5))
    cv2.imwrite(str(output), sv.LabelAnnotator().annotate(sv.BoxAnnotator().annotate(image, found), found, LABELS))


def supervision_boxes(picture, output):
    """Plain boxes, from the .npy file beside the picture."""
    import cv2
    import numpy as np
    import supervision as sv

    boxes = np.load(Path(picture).with_suffix(".npy"))
    found = sv.Detections(boxes, class_id=np.arange(len(boxes)))
    cv2.imwrite(str(output), sv.BoxAnnotator().annotate(cv2.imread(str(picture)), found))


def torchvision_match(picture, output):
    """The objects, and the best of each one's positive RetinaNet anchors with its IoU."""
    import cv2
    import numpy as np
    import supervision as sv
    import torch
    from audit_script import anchors_for
    from torchvision.models.detection._utils import Matcher
    from torchvision.ops import box_iou

    # There is a process for each core already.
    torch.set_num_threads(1)
    image, boxes = cv2.imread(str(picture)), np.load(Path(picture).with_suffix(".npy"))
    anchors, scale = anchors_for(*image.shape[:2])
    iou = box_iou(torch.tensor(boxes * scale).float(), anchors)
    owner = Matcher(0.5, 0.4, allow_low_quality_matches=True)(iou)
    best, anchor = (iou * (owner == torch.arange(len(boxes))[:, None])).max(1)
    found = sv.Detections(np.vstack([boxes, anchors[anchor].numpy() / scale]), class_id=np.repeat([0, 1], len(boxes)))
    labels = ["thing"] * len(boxes) + [f"IoU {each:.2f}" for each in best]
    cv2.imwrite(str(output), sv.LabelAnnotator().annotate(sv.BoxAnnotator().annotate(image, found), found, labels))


def draw_all(name, folder, processes, pictures):
    draw = globals()[name]
    jobs = [(path, Path(folder, Path(path).stem + ".png")) for path in pictures]
    # The first does the imports, which forked processes then share.
    draw(*jobs[0])
    if len(jobs) > 1:
        import multiprocessing

        with multiprocessing.get_context("fork").Pool(processes) as pool:
            pool.starmap(draw, jobs[1:])


if __name__ == "__main__":
    draw_all(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4:])
