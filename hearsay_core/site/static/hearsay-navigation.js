// Brings a traced number into view, and closes a phone's drawers once a link in them is followed.
(() => {
  const showTarget = () => document.querySelector("td:target")?.scrollIntoView({ block: "center", inline: "end", behavior: "instant" });
  addEventListener("load", showTarget);
  addEventListener("hashchange", showTarget);
  document.addEventListener("click", ({ target }) => {
    if (target.closest("a[href]")) target.closest("dialog[open]")?.close();
  });
})();
