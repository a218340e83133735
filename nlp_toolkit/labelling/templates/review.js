"use strict";
const $ = id => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const ABOUT = {
  guided: "Guided: chosen to teach the model. Marks show what it looks at.",
  random: "Random: shown without hints, to measure accuracy and prevalence.",
  adjudicated: "The raters disagree. Your answer settles it.",
};
let actions = {}, busy = false;

// Everything from the server is set as text, never as HTML.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

async function send(action, answer) {
  if (busy) return;  // the page moves on only when the last answer is on disk
  busy = true;
  try {
    const body = JSON.stringify({rater: $("rater").value, mode: $("mode").value, ...answer});
    const response = await fetch(action, {method: "POST", headers: {"Content-Type": "application/json", "X-Token": token}, body});
    draw(await response.json());
  } catch {
    $("problem").textContent = "Not saved: the review command has stopped. Start it again, and open its new address.";
  }
  busy = false;
}

function draw(page) {
  const yesNo = String(page.classes) === "0,1";
  const name = value => value === "" ? "Unsure" : yesNo ? ["No", "Yes"][value] : value;
  const answer = value => [name(value), () => send("answer", {report: page.report, label: page.label, value})];
  const choices = !page.report ? [] : [
    ...(yesNo ? [["y", ...answer("1")], ["n", ...answer("0")]]
              : page.classes.map((value, place) => ["1234567890abcdefghijklmnopqrstvwxy"[place], ...answer(value)])),
    ["u", ...answer("")],
  ];
  choices.push(["z", "Undo", () => send("undo")]);
  actions = Object.fromEntries(choices.map(([key, , action]) => [key, action]));
  $("buttons").replaceChildren(...choices.map(([key, title, action]) =>
    Object.assign(element("button", element("kbd", key.toUpperCase()), title), {onclick: action})));

  const votes = (page.votes ?? []).map(([rater, value]) => ` ${rater}: ${name(value)}.`).join("");
  $("question").textContent = page.report ? `${page.label.replaceAll("_", " ")}?` : "Nothing is left to read here.";
  $("about").textContent = page.report ? ABOUT[page.stream] + votes : "";
  $("problem").textContent = page.problem;
  $("report").replaceChildren(...(page.pieces ?? []).map((piece, place) => place % 2 ? element("mark", piece) : piece));
  if ($("report").dataset.report !== page.report) $("report").scrollTop = 0;
  Object.assign($("report").dataset, {report: page.report ?? "", label: page.label ?? "", stream: page.stream ?? ""});
  document.querySelector("mark")?.scrollIntoView({block: "nearest"});

  $("mode").lastElementChild.textContent = `Disagreements (${page.disputes})`;
  $("progress").replaceChildren(...page.progress.flatMap(own => [
    element("h2", own.label),
    element("p", `${own.guided} guided, ${own.random} random` + (own.open ? `, ${own.open} unsure or disputed` : "")),
    element("p", own.accuracy),
  ]));
}

document.addEventListener("keydown", event => {
  if (event.target.matches("input") || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = actions[event.key.toLowerCase()];
  if (action) {
    event.preventDefault();
    action();
  }
});
for (const id of ["rater", "mode"]) {
  $(id).value = sessionStorage.getItem(id) ?? $(id).value;
  $(id).onchange = () => {
    sessionStorage.setItem(id, $(id).value);
    $("report").focus();
    send("show");
  };
}
send("show");
