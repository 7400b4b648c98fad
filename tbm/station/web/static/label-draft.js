// The unsaved label corrections of one frame. They outlast a change of frame and a reload of the page.

export class LabelDraft {
  #record;
  #storageKey;

  /** Starts from the draft of this `revision`, the record's decision, or the draft of the decision that was undone. */
  constructor({ record, revision }) {
    const buildKey = (number) => `draft ${record.id} ${record.sha256} ${number}`;
    const readDraft = (number) => JSON.parse(sessionStorage.getItem(buildKey(number)));
    this.#record = record;
    this.#storageKey = buildKey(revision);
    const source = readDraft(revision) ?? structuredClone(record.review) ?? readDraft(revision - 2) ?? {};
    this.dismissed = source.dismissed ?? [];
    this.relabelled = source.relabelled ?? {};
    this.added = source.added ?? [];
  }

  /** The model's defects, then the drawn ones. The methods take indices into this list. */
  get marks() {
    const detections = this.#record.defects.map((defect, index) => ({
      ...defect,
      label: this.relabelled[index] ?? defect.label,
      isDismissed: this.dismissed.includes(index),
      isCause: this.#record.reasons.some((reason) => reason.defects.includes(index)),
    }));
    return [...detections, ...this.added.map((box) => ({ ...box, isDrawn: true }))];
  }

  /** Toggles whether a detection is a false positive. Removes a drawn box. */
  toggleMark(index) {
    const addedIndex = index - this.#record.defects.length;
    if (addedIndex >= 0) this.added.splice(addedIndex, 1);
    else this.dismissed = [...new Set(this.dismissed).symmetricDifference(new Set([index]))];
    this.#save();
  }

  setLabel(index, label) {
    const detection = this.#record.defects[index];
    if (!detection) this.added[index - this.#record.defects.length].label = label;
    else if (detection.label === label) delete this.relabelled[index];
    else this.relabelled[index] = label;
    this.#save();
  }

  /** Returns the index of the new mark. */
  addBox(xyxy, label) {
    this.added.push({ label, xyxy });
    this.#save();
    return this.marks.length - 1;
  }

  #save() {
    sessionStorage.setItem(this.#storageKey, JSON.stringify(this));
  }
}
