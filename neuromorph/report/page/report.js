// The file is the same wherever the dataset lies, so an untitled one takes its folder's name here.
const folder = location.pathname.match(/([^/]+)\/data\/derived\/report\//);
const untitled = document.querySelector("h1[data-untitled]");
if (folder && untitled) document.title = untitled.textContent = decodeURIComponent(folder[1]);

// The page may have been sent on without its folder of figures.
for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector("a[download]").href = figure.querySelector("img").src;
}

const search = document.getElementById("search");
const findable = [...document.querySelectorAll("[data-find]")].map((node) => [node, node.textContent.toLowerCase()]);
search.oninput = () => {
  const wanted = search.value.trim().toLowerCase();
  for (const [node, text] of findable) node.hidden = !text.includes(wanted);
  const found = findable.filter(([node]) => !node.hidden).length;
  // A spine that is not flagged has no card, but is in its dendrite's picture.
  const names = found ? [] : [...document.querySelectorAll(".dendrites b")];
  const dendrite = names.find((name) => wanted.startsWith(`${name.textContent.toLowerCase()}/`));
  if (dendrite) dendrite.parentElement.hidden = false;
  const told = found ? `${found} found. Enter goes to the first.` : dendrite ? "It has no card. Enter goes to its dendrite." : "None found.";
  document.getElementById("found").textContent = wanted && told;
};
search.onchange = () => {
  if (search.value.trim()) document.querySelector(".card:not([hidden]), [data-find]:not([hidden])")?.scrollIntoView({ block: "center" });
};
// A link may lead to a card that the search has hidden.
document.addEventListener("click", (event) => {
  if (event.target.matches(".dendrites img")) event.target.parentElement.classList.toggle("enlarged");
  if (event.target.matches("[data-find] a") && search.value) {
    search.value = "";
    search.oninput();
  }
});
addEventListener("beforeprint", () => { document.querySelector("details").open = true; });
