// Ties the parts of the page together.

import * as api from "./api.js";
import { byId, fromTemplate, showProblem } from "./dom.js";
import * as downloads from "./downloads.js";
import { Files } from "./files.js";
import { onFiles } from "./intake.js";
import * as viewer from "./viewer.js";

const REMEMBERED = "photic-settings-1";

const remembered = JSON.parse(sessionStorage.getItem(REMEMBERED) ?? "{}");
const files = new Files(update);
let models = [];
let model = null;

const strength = () => byId("strength").valueAsNumber / 100;

function update() {
  const upload = files.current?.upload ?? null;
  byId("welcome").hidden = files.count > 0;
  byId("studio").hidden = byId("add").hidden = files.count === 0;
  byId("name").textContent = files.current?.name ?? "";
  byId("facts").textContent = upload ? factsOf(upload) : "Adding…";
  byId("summary").textContent = model.summary;
  byId("download").textContent = upload?.isClip ? "Download clip" : "Download photo";
  byId("download").disabled = !upload;
  byId("download-all").textContent = `Download all ${files.count} as ZIP`;
  byId("download-all").hidden = files.count < 2;
  byId("download-all").disabled = files.uploads.length < files.count;
  byId("download-cube").disabled = !upload || !model.hasGrade;
  byId("cube-hint").textContent = model.hasGrade
    ? "A LUT takes these colours to Resolve or Premiere."
    : `${model.name} has no LUT, as it looks at each pixel's neighbours.`;
  viewer.show(upload, model.name, models.map(({ name }) => name));
}

function factsOf({ width, height, isClip }) {
  const facts = [`${width} × ${height}`];
  if (isClip) facts.push("one frame from the middle of the clip");
  if (!model.hasGrade) facts.push("approximate preview");
  return facts.join(" · ");
}

function showStrength() {
  byId("percent").textContent = byId("strength").ariaValueText = `${byId("strength").value}%`;
  viewer.setStrength(strength());
}

function download(uploads, cube = false) {
  const ids = uploads.map(({ id }) => id);
  downloads.start({ uploads: ids, model: model.name, strength: strength(), cube });
}

async function listModels() {
  const catalogue = await api.get("/models");
  models = catalogue.models;
  model = models.find(({ name }) => name === (remembered.model ?? catalogue.default)) ?? models[0];
  for (const choice of models) {
    const label = fromTemplate("model");
    label.querySelector("span").textContent = choice.name;
    Object.assign(label.querySelector("input"), {
      value: choice.name,
      checked: choice === model,
      onchange() {
        model = choice;
        update();
      },
    });
    byId("models").append(label);
  }
}

const ready = listModels().then(() => Promise.all([files.restore(), downloads.restore()]));
ready.catch((error) => showProblem(error.message));
onFiles((chosen) => ready.then(() => files.add(chosen)));

addEventListener("change", () => {
  const settings = { model: model?.name, percent: byId("strength").value };
  sessionStorage.setItem(REMEMBERED, JSON.stringify(settings));
});
byId("strength").value = remembered.percent ?? 100;
byId("strength").oninput = showStrength;
byId("download").onclick = () => download([files.current.upload]);
byId("download-cube").onclick = () => download([files.current.upload], true);
byId("download-all").onclick = () => download(files.uploads);
showStrength();
