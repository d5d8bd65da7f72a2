// Selecting a finding marks its hosts and ports. The page arrives with the first one marked, so it needs no script.
const buttons = document.querySelectorAll("button[data-finding]");

function select(chosen) {
  const number = chosen?.dataset.finding;
  for (const button of buttons) button.setAttribute("aria-pressed", button === chosen);
  for (const part of document.querySelectorAll("[data-findings]")) {
    part.classList.toggle("marked", part.dataset.findings.split(" ").includes(number));
  }
  const caption = document.querySelector(".marking");
  if (caption) caption.textContent = chosen?.dataset.caption ?? "";
}

for (const button of buttons) {
  button.hidden = false;
  button.addEventListener("click", () => {
    select(button);
    document.querySelector(".picture").scrollIntoView({ block: "nearest" });
    document.querySelector(".marked")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  button.closest("article").addEventListener("click", () => select(button));
}

document.addEventListener("keydown", ({ key }) => key === "Escape" && select());
