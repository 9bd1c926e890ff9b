// One tooltip for the page. It opens on hover, on focus and on a first tap; Escape closes it.
(() => {
  const tooltip = Object.assign(document.createElement("div"), { id: "hs-tooltip", hidden: true });
  tooltip.setAttribute("role", "tooltip");
  document.body.append(tooltip);
  let owner = null;
  let tapOpens = false;
  let closing;

  function close() {
    owner?.removeAttribute("aria-describedby");
    owner = null;
    tooltip.hidden = true;
  }

  function open(anchor) {
    clearTimeout(closing);
    close();
    owner = anchor;
    anchor.setAttribute("aria-describedby", tooltip.id);
    tooltip.textContent = anchor.dataset.tip + (tapOpens && anchor.href ? "\nTap again to go there." : "");
    tooltip.hidden = false;
    const box = anchor.getBoundingClientRect();
    const margin = 8;
    const rightmost = document.documentElement.clientWidth - tooltip.offsetWidth - margin;
    const fitsBelow = box.bottom + tooltip.offsetHeight + margin < innerHeight;
    const top = fitsBelow ? box.bottom + 4 : box.top - tooltip.offsetHeight - 4;
    tooltip.style.left = `${scrollX + Math.max(margin, Math.min(box.left, rightmost))}px`;
    tooltip.style.top = `${scrollY + top}px`;
  }

  // The delay lets a mouse cross from the text to the tooltip, to select from it.
  function leave(event) {
    if (event.pointerType !== "touch") closing = setTimeout(close, 200);
  }

  for (const anchor of document.querySelectorAll(".hs-tip[title]")) {
    anchor.dataset.tip = anchor.title;
    anchor.removeAttribute("title");
    anchor.addEventListener("pointerenter", (event) => event.pointerType !== "touch" && open(anchor));
    anchor.addEventListener("pointerleave", leave);
    anchor.addEventListener("focus", () => open(anchor));
    anchor.addEventListener("blur", close);
    anchor.addEventListener("click", (event) => {
      if (!tapOpens) return;
      event.preventDefault();
      open(anchor);
      tapOpens = false;
    });
  }
  tooltip.addEventListener("pointerenter", () => clearTimeout(closing));
  tooltip.addEventListener("pointerleave", leave);
  document.addEventListener("pointerdown", (event) => {
    const anchor = event.target.closest(".hs-tip");
    tapOpens = event.pointerType === "touch" && anchor !== null && anchor !== owner;
    if (!anchor && event.target !== tooltip) close();
  });
  document.addEventListener("keydown", (event) => event.key === "Escape" && close());
})();
