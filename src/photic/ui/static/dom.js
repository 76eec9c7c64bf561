// Small helpers for the document. Users' text only ever goes in as textContent or an attribute.

export const byId = (id) => document.getElementById(id);

export const fromTemplate = (name) =>
  byId(`${name}-template`).content.firstElementChild.cloneNode(true);

export function announce(text) {
  byId("announcement").textContent = text;
}

export function showProblem(cause, subject = "", tone = "error") {
  const problem = fromTemplate("problem");
  problem.classList.add(tone);
  problem.querySelector("bdi").textContent = subject;
  problem.querySelector("span").textContent = subject ? `: ${cause}` : cause;
  problem.querySelector("button").onclick = () => problem.remove();
  const problems = byId("problems");
  [...problems.children].find((old) => old.textContent === problem.textContent)?.remove();
  problems.prepend(problem);
  problems.scrollIntoView({ block: "nearest" });
}

export function clearProblems() {
  byId("problems").replaceChildren();
}
