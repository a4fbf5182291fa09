// Without this, the page can only say when it was made, and warn once it has been open for long.
const made = document.getElementById("made");

function showAge() {
  const seconds = (Date.now() - Date.parse(made.dateTime)) / 1000;
  const units = [[86400, "d"], [3600, "h"], [60, "min"]];
  const [length, unit] = units.find(([length]) => seconds >= length) || [];
  const age = unit ? `${Math.floor(seconds / length)} ${unit} ago` : "just now";
  document.getElementById("age").textContent = ` (${age})`;
  document.documentElement.classList.toggle("old", seconds > made.dataset.stale);
}

showAge();
setInterval(showAge, 10000);
