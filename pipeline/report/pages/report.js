// The wipe, and putting any round behind it.
const result = document.querySelector("#result");
const wipe = document.querySelector("#wipe");

wipe?.addEventListener("input", () => wipe.parentElement.style.setProperty("--at", `${wipe.value}%`));

for (const button of result ? document.querySelectorAll(".round button") : []) {
  const image = button.firstElementChild;
  image.src ||= result.src; // The result is in the file only once.
  button.addEventListener("click", () => {
    result.src = image.src;
    result.alt = document.querySelector("#caption").textContent = button.dataset.caption;
    result.scrollIntoView({ block: "center" });
  });
}
