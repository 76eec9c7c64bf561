// The picture, before and after, under a divider.

import * as api from "./api.js";
import { byId, showProblem } from "./dom.js";

const [stage, frame, divider] = ["stage", "frame", "divider"].map(byId);
const KEY_STEPS = { ArrowLeft: -5, ArrowDown: -5, ArrowRight: 5, ArrowUp: 5 };
// Long enough not to work ahead for files that the user only passes through.
const SETTLE_MS = 150;

// The decoded pictures of one upload: its original, and its result under each model.
class Pictures {
  #images = new Map();

  constructor(upload) {
    this.upload = upload;
  }

  get(path) {
    if (!this.#images.has(path)) this.#images.set(path, this.#load(path));
    return this.#images.get(path);
  }

  async #load(path) {
    try {
      const image = new Image();
      image.src = URL.createObjectURL(await api.getPicture(`/uploads/${this.upload.id}/${path}`));
      await image.decode();
      return image;
    } catch (error) {
      this.#images.delete(path);
      throw error;
    }
  }

  release() {
    for (const image of this.#images.values()) {
      image.then(({ src }) => URL.revokeObjectURL(src)).catch(() => {});
    }
  }
}

let pictures = null;
let wanted = null;

export async function show(upload, model, otherModels) {
  if (wanted?.upload === upload && wanted?.model === model) return;
  const request = (wanted = { upload, model });
  stage.ariaBusy = true;
  if (pictures?.upload !== upload) {
    pictures?.release();
    pictures = upload && new Pictures(upload);
    frame.classList.add("stale");
  }
  if (!upload) {
    frame.hidden = true;
    return;
  }
  try {
    const images = await Promise.all([pictures.get("original"), pictures.get(`enhanced/${model}`)]);
    if (wanted !== request) return;
    put(images, upload, model);
  } catch (error) {
    if (wanted !== request) return;
    wanted = null;
    frame.hidden = true; // what it shows is not what the controls say
    showProblem(error.message, upload.name);
  }
  stage.ariaBusy = false;
  await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
  for (const other of otherModels) {
    if (wanted === request) await pictures.get(`enhanced/${other}`).catch(() => {});
  }
}

function put([before, after], upload, model) {
  const place = (id, image, alt) => {
    Object.assign(image, { id, alt, draggable: false });
    const old = frame.querySelectorAll("img")[id === "before" ? 0 : 1];
    if (old !== image) old.replaceWith(image);
  };
  place("before", before, `${upload.name}, before`);
  place("after", after, `${upload.name}, after ${model}`);
  stage.style.setProperty("--shape", upload.width / upload.height);
  frame.classList.remove("stale");
  frame.hidden = false;
}

// Strength is a blend of the result with the original, which the browser does as it draws.
export function setStrength(strength) {
  frame.style.setProperty("--strength", strength);
}

function divideAt(percent) {
  divider.value = percent;
  const split = divider.valueAsNumber;
  divider.ariaValueText = `${Math.round(split)}% before, ${100 - Math.round(split)}% after`;
  frame.style.setProperty("--split", `${split}%`);
  frame.dataset.only = split < 8 ? "after" : split > 92 ? "before" : "";
}

function follow(event) {
  const { left, width } = frame.getBoundingClientRect();
  divideAt((100 * (event.clientX - left)) / width);
}

frame.onpointerdown = (event) => {
  if (event.button) return;
  frame.setPointerCapture(event.pointerId);
  if (event.pointerType !== "touch") follow(event); // a finger may only be scrolling
};
frame.onpointermove = (event) => frame.hasPointerCapture(event.pointerId) && follow(event);
frame.onclick = (event) => {
  if (event.target === divider) return;
  follow(event);
  divider.focus({ preventScroll: true, focusVisible: false });
};
divider.oninput = () => divideAt(divider.valueAsNumber);
divider.onkeydown = (event) => {
  if (!(event.key in KEY_STEPS) || event.altKey || event.metaKey) return;
  event.preventDefault();
  divideAt(divider.valueAsNumber + KEY_STEPS[event.key]);
};
divideAt(50);
