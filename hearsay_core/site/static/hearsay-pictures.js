// Draws the Mermaid diagrams, and gives them and the figures a full-size view.
(() => {
  const mermaidAddress = new URL("mermaid.min.js", document.currentScript.src);
  const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

  const ownWidth = (drawing) => drawing.viewBox?.baseVal.width ?? drawing.naturalWidth;

  function showFullSize(picture) {
    const dialog = create("dialog", { className: "hs-full-size" });
    const copy = picture.querySelector("svg, img").cloneNode(true);
    const width = 1.5 * ownWidth(picture.querySelector("svg, img"));
    copy.style.cssText = `width: ${width}px; max-width: none`;
    dialog.append(create("button", { textContent: "Close" }), copy);
    dialog.addEventListener("close", () => dialog.remove());
    dialog.addEventListener("click", () => dialog.close()); // The backdrop's clicks come here too.
    // The theme takes Escape for its own dialogs.
    const onKey = ({ key }) => key === "Escape" && dialog.close();
    addEventListener("keydown", onKey, true);
    dialog.addEventListener("close", () => removeEventListener("keydown", onKey, true));
    document.body.append(dialog);
    dialog.showModal();
  }

  function offerFullSize(picture) {
    // A wide picture scrolls sideways before its text gets too small to read.
    const drawing = picture.querySelector("svg, img");
    const keepLegible = () => (drawing.style.minWidth = `${0.66 * ownWidth(drawing)}px`);
    drawing.addEventListener("load", keepLegible);
    keepLegible();
    const onclick = () => showFullSize(picture);
    picture.after(create("button", { className: "hs-enlarge", textContent: "Full size", onclick }));
  }

  // The source stays open unless the diagram is drawn.
  async function draw(diagram, number) {
    const picture = diagram.querySelector(".hs-picture");
    const source = diagram.querySelector("pre").textContent;
    picture.innerHTML = (await mermaid.render(`hs-diagram-${number}`, source)).svg;
    picture.hidden = false;
    diagram.querySelector("details").open = false;
    offerFullSize(picture);
  }

  document.querySelectorAll(".hs-picture:has(img)").forEach(offerFullSize);
  const diagrams = document.querySelectorAll(".hs-diagram");
  if (diagrams.length) {
    // Mermaid is megabytes of script, so only pages with a diagram load it.
    const onload = () => {
      mermaid.initialize({
        startOnLoad: false,
        securityLevel: "strict",
        suppressErrorRendering: true,
        theme: "neutral",
        themeVariables: { fontSize: "14px" },
        flowchart: { wrappingWidth: 420, nodeSpacing: 14, rankSpacing: 36, padding: 8 },
      });
      diagrams.forEach(draw);
    };
    document.head.append(create("script", { src: mermaidAddress, onload }));
  }
})();
