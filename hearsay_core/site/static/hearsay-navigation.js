// Brings a traced number into view, marks what scrolls sideways, and closes a phone's drawers once a link in them is followed.
(() => {
  const showTarget = () => document.querySelector("td:target")?.scrollIntoView({ block: "center", inline: "end", behavior: "instant" });
  addEventListener("load", showTarget);
  addEventListener("hashchange", showTarget);
  // A phone shows no scroll bar, so say where there is more to the right.
  const watcher = new ResizeObserver((entries) => {
    for (const { target } of entries) target.classList.toggle("hs-overflows", target.scrollWidth > target.clientWidth + 1);
  });
  addEventListener("load", () => {
    document.querySelectorAll(".hs-scroll, .hs-picture, .pst-scrollable-table-container").forEach((box) => watcher.observe(box));
  });
  document.addEventListener("click", ({ target }) => {
    if (target.closest("a[href]")) target.closest("dialog[open]")?.close();
  });
})();
