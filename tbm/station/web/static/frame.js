// The page of one frame.

import { FramePanel } from "./frame-panel.js";

new FramePanel().show(Number(new URLSearchParams(location.search).get("id")));
