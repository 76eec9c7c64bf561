// The strip of the user's files: sending them, choosing one, removing one.

import * as api from "./api.js";
import { announce, byId, clearProblems, fromTemplate, showProblem } from "./dom.js";

const NOT_MEDIA = 415;
const REMEMBERED = "photic-uploads-1";

export class Files {
  #entries = [];
  #queue = Promise.resolve();
  #onChange;
  #lastSeen = null; // to go back to, if a new file proves bad
  // An entry's `upload` is the server's description of it, or null while it is being sent.
  current = null;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  get count() {
    return this.#entries.length;
  }

  get uploads() {
    return this.#entries.map((entry) => entry.upload).filter(Boolean);
  }

  // After a reload, bring back what the server still has.
  async restore() {
    const ids = JSON.parse(sessionStorage.getItem(REMEMBERED) ?? "[]");
    const found = await Promise.all(ids.map((id) => api.get(`/uploads/${id}`).catch(() => null)));
    for (const upload of found.filter(Boolean)) this.#arrived(this.#list(upload.name), upload);
    this.#select(this.#entries[0]);
  }

  async add(files) {
    clearProblems();
    const entries = files.map((file) => this.#list(file.name));
    this.#select(entries[0] ?? this.current);
    const sent = entries.map((entry, index) => {
      this.#queue = this.#queue.then(() => this.#send(entry, files[index], files.length === 1));
      return this.#queue;
    });
    const passedOver = (await Promise.all(sent)).filter(Boolean);
    if (passedOver.length === files.length) {
      showProblem("There are no photos or clips among those files");
    } else if (passedOver.length) {
      showProblem(`Left out, as sidecars or not photos or clips: ${listed(passedOver)}`, "", "note");
    }
    announce(`Files ready: ${this.uploads.length}`);
  }

  // Returns the name of a file that is passed over, as sidecars in a camera's folder are.
  async #send(entry, file, alone) {
    const { signal } = entry.sending;
    const bar = entry.item.querySelector("progress");
    try {
      await api.post("/offers", { name: file.place ?? file.name, size: file.size, alone });
      this.#arrived(entry, await api.upload(file, (share) => (bar.value = share || 0), signal));
      this.#changed();
    } catch (error) {
      if (signal.aborted) return null;
      this.#drop(entry);
      if (error.status === NOT_MEDIA && !alone) return file.name;
      showProblem(error.message, file.name);
    }
    return null;
  }

  #list(name) {
    const item = fromTemplate("file");
    const entry = { name, item, upload: null, sending: new AbortController() };
    const [pick, close] = item.querySelectorAll("button");
    item.querySelector("bdi").textContent = pick.title = name;
    item.querySelector("progress").ariaLabel = "Adding";
    item.querySelector("progress").value = 0;
    close.ariaLabel = `Remove ${name}`;
    pick.onclick = () => this.#select(entry);
    close.onclick = () => {
      this.#drop(entry);
      (this.current?.item.querySelector("button") ?? byId("choose")).focus();
    };
    this.#entries.push(entry);
    byId("files").append(item);
    return entry;
  }

  #arrived(entry, upload) {
    entry.upload = upload;
    const icon = entry.item.querySelector("img");
    Object.assign(icon, { loading: "lazy", src: `/uploads/${upload.id}/icon`, hidden: false });
    entry.item.querySelector(".badge").hidden = !upload.isClip;
    entry.item.querySelector("progress").remove();
  }

  #drop(entry) {
    const index = this.#entries.indexOf(entry);
    this.#entries.splice(index, 1);
    entry.item.remove();
    entry.sending.abort();
    if (entry.upload) api.remove(`/uploads/${entry.upload.id}`);
    if (entry !== this.current) return this.#changed();
    const earlier = this.#entries.find((other) => other === this.#lastSeen);
    this.#select(this.#entries[index] ?? earlier ?? this.#entries.at(-1));
  }

  #select(entry = null) {
    this.current?.item.querySelector(".pick").removeAttribute("aria-current");
    entry?.item.querySelector(".pick").setAttribute("aria-current", "true");
    if (this.current?.upload) this.#lastSeen = this.current;
    this.current = entry;
    this.#changed();
    entry?.item.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #changed() {
    sessionStorage.setItem(REMEMBERED, JSON.stringify(this.uploads.map((upload) => upload.id)));
    this.#onChange();
  }
}

function listed(names) {
  const rest = names.length > 4 ? ` and ${names.length - 4} more` : "";
  return names.slice(0, 4).join(", ") + rest;
}
