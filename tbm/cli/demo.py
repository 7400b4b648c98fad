from pathlib import Path
from typing import Annotated

import typer

from tbm.cli.options import WORK_DIRS
from tbm.errors import TbmError
lazy from tbm.batch import inspect_files
lazy from tbm.cli.console import GENERATED_FRAMES_NOTICE, print_parts_table, print_totals_and_exit_on_error
lazy from tbm.cli.demo_line import run_demo_line
lazy from tbm.imaging.io import read_frame, write_image
lazy from tbm.line import Line
lazy from tbm.report.outputs import Outputs
lazy from tbm.report.provenance import format_provenance
lazy from tbm.synthetic import replace_frames
lazy from tbm.synthetic.anomalies import draw_foreign_object
lazy from tbm.utils.locking import lock_output_path

GENERATOR_SEED = 0
LINE_PORT = 8000
DEFECT_COUNTS = ((0, 0, 0), (5, 0, 1), (0, 1, 0), (0, 4, 0), (0, 0, 0), (1, 0, 4))
"""The defect count of each view of each part. The parts range from clean to clearly outside the recipe's limits."""
UNTAUGHT_DAMAGE_FRAME_INDEX = 14
"""The inner wall of the fifth part, which has no labelled defect, gets a foreign object."""
FOREIGN_OBJECT_XY = (1400, 1000)


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Output directory.")] = WORK_DIRS / "demo",
    is_line: Annotated[
        bool, typer.Option("--line", help="Run a station with three emulated cameras, a simulated PLC and the page.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help=f"With --line: the page's port. Default: {LINE_PORT}.")
    ] = None,
    parts: Annotated[int | None, typer.Option(min=1, help="With --line: stop after this many parts.")] = None,
) -> None:
    """Generate a few liners in three views, and inspect them with the shipped model and the liner recipe."""
    if is_line:
        run_demo_line(out / "line", DEFECT_COUNTS, GENERATOR_SEED, LINE_PORT if port is None else port, parts)
        return
    if port is not None or parts is not None:
        raise TbmError("--port and --parts need --line")
    line = Line.load("demo", recipe="liner", runtime="openvino")
    print(
        f"Generating and inspecting {len(DEFECT_COUNTS)} cylinder liners, each in {len(line.views)} views", flush=True
    )
    frame_defect_counts = [count for view_counts in DEFECT_COUNTS for count in view_counts]
    with lock_output_path(out / "generated"):
        frame_paths = replace_frames(
            out / "generated", len(frame_defect_counts), GENERATOR_SEED, line.views, frame_defect_counts
        )
        damaged_path = frame_paths[UNTAUGHT_DAMAGE_FRAME_INDEX]
        write_image(damaged_path, draw_foreign_object(read_frame(damaged_path), FOREIGN_OBJECT_XY))
        provenance = format_provenance(line)
        with Outputs(out, line.classes, "Demo", GENERATED_FRAMES_NOTICE, line.recipe, provenance=provenance) as outputs:
            for result, pixels in inspect_files(line, frame_paths):
                outputs.add(result, pixels)
    print_parts_table(outputs.parts, line.views)
    print(GENERATED_FRAMES_NOTICE)
    print_totals_and_exit_on_error(outputs, out)
