// Every page works without this file. It only fetches what the server rendered, and swaps it in.

async function load(url, options) {
  const response = await fetch(url, options);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

for (const select of document.querySelectorAll("select[data-submit]")) {
  select.addEventListener("change", () => select.form.submit());
}

const stream = document.querySelector("[data-refresh]");
async function refresh() {
  if (!document.hidden) {
    const fresh = (await load(stream.dataset.refresh).catch(() => null))?.getElementById("stream");
    if (fresh) stream.replaceChildren(fresh);
  }
  setTimeout(refresh, stream.querySelector("[data-pending]") ? 1000 : 10000);
}
if (stream) setTimeout(refresh, 1000);

const game = document.getElementById("game");
let newest;
async function recompute() {
  if (game.querySelector(":out-of-range, :placeholder-shown")) return;
  // A slow reply must not overwrite a later one.
  newest?.abort();
  const { signal } = (newest = new AbortController());
  const body = new URLSearchParams(new FormData(game));
  const page = await load(game.action, { method: "POST", body, signal }).catch(() => null);
  if (signal.aborted) return;
  // Whatever went wrong, the whole page will say it.
  if (!page?.getElementById("game")) return game.submit();
  for (const part of document.querySelectorAll("[data-live]")) {
    part.replaceChildren(...page.getElementById(part.id).childNodes);
  }
  for (const cell of game.querySelectorAll("td[id]")) {
    cell.className = page.getElementById(cell.id).className;
  }
}
if (game) {
  game.querySelector("[data-by-hand]").hidden = true;
  game.addEventListener("input", recompute);
  game.addEventListener("reset", () => setTimeout(recompute));
}
