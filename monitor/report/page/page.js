// The page works without this script, which adds what a file cannot know: how old it is, and
// whether the target of a link is still in it.
const made = document.getElementById("made");
const byId = (id) => document.getElementById(id);

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function distance(seconds) {
  const units = [[86400, "d"], [3600, "h"], [60, "min"]];
  const [length, unit] = units.find(([length]) => Math.abs(seconds) >= length) || [];
  const amount = `${Math.floor(Math.abs(seconds) / length)} ${unit}`;
  return !unit ? "just now" : seconds > 0 ? `${amount} ago` : `in ${amount}`;
}

function showAges() {
  const age = (time) => (Date.now() - Date.parse(time.dateTime)) / 1000;
  for (const time of document.querySelectorAll("time")) time.dataset.age = distance(age(time));
  const isOld = age(made) > made.dataset.stale;
  document.documentElement.className = isOld ? "old" : "fresh";
}

// Links to a job that was renamed, or to a member of a fleet that was, still lead to it.
function presentName(name) {
  for (const job of document.querySelectorAll("[data-was]")) {
    const old = job.dataset.was.slice("job.".length);
    if (!byId(`job.${name}`) && (name === old || name.startsWith(`${old}/`)))
      return job.id.slice("job.".length) + name.slice(old.length);
  }
  return name;
}

// Says that a job or a slot is not here, at the nearest place that is. Returns that place.
function sayGone(name, stamp) {
  const job = byId(`job.${name}`);
  const plainName = decodeURIComponent(name.replaceAll("~", "%"));
  const time = stamp?.replace(/(....)(..)(..)T(..)(..)(..)Z/, "$1-$2-$3T$4:$5:$6Z");
  const note = Object.assign(element("p", ""), { id: "gone", role: "alert" });
  if (time > made.dateTime)
    note.append("The slot that this link names is newer than this page. Reload it.");
  else if (!name)
    note.append("This link names nothing on the page. It may have been cut short.");
  else if (!job)
    note.append(`This page has no job named “${plainName}”. It may have been removed.`);
  else {
    const word = /^[\w/.-]+$/.test(plainName) ? plainName
                                              : `'${plainName.replaceAll("'", "'\\''")}'`;
    note.append("The slot that this link names is no longer on the page. To see it, run ",
                element("code", `noshow explain ${word} ${time}`));
  }
  const place = job || byId(`job.${name.split("/")[0]}`);
  if (place) place.querySelector(".title").after(note);
  else document.querySelector("header").after(note);
  return place || document.body;
}

function follow() {
  byId("gone")?.remove();
  const link = /^#(job|slot)\.((?:[\w/-]|~[0-9A-F]{2})+)(?:\.(\d{8}T\d{6}Z))?$/.exec(
    location.hash.replace(/%7E/gi, "~").replace(/%2F/gi, "/"));
  if (!link) return /^#(job|slot)/.test(location.hash) && sayGone("");
  const [, kind, oldName, stamp] = link, name = presentName(oldName);
  const id = stamp ? `${kind}.${name}.${stamp}` : `job.${name}`;
  // Firefox marks no target for an address that changes while the page loads.
  if (name !== oldName) return setTimeout(() => location.replace(`#${id}`));

  const target = byId(id) || sayGone(name, stamp);
  for (let fold = target; (fold = fold?.closest("details")); fold = fold.parentElement)
    fold.open = true;
  target.scrollIntoView();
}

// A square's tooltip is its slot's line, which the file need not hold twice.
function describeSquare({ target }) {
  const line = target.matches(".calendar a") && byId(target.hash.slice(1));
  if (line) target.title = [...line.children].map((part) => part.lastChild.textContent).join("\n");
}

showAges();
setInterval(showAges, 10000);
document.addEventListener("visibilitychange", showAges);
addEventListener("load", follow);
addEventListener("hashchange", follow);
document.body.addEventListener("mouseover", describeSquare);
