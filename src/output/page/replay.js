// Plays and scrubs the frames of the replay, if the page has one.
const replay = document.getElementById("replay");
if (replay) {
  const [picture, button, slider, label, data] =
    ["img", "button", "input", "output", "script"].map((tag) => replay.querySelector(tag));
  const frames = JSON.parse(data.textContent);
  let timer = null;

  const show = (index) => {
    const [round, source] = frames[index];
    slider.value = index;
    picture.src = source;
    label.textContent = `Round ${round}`;
    slider.setAttribute("aria-valuetext", label.textContent);
  };
  const isAtEnd = () => slider.valueAsNumber === frames.length - 1;
  const pause = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  };
  const play = () => {
    if (isAtEnd()) show(0);
    timer = setInterval(() => (isAtEnd() ? pause() : show(slider.valueAsNumber + 1)), 100);
    button.textContent = "Pause";
  };
  const toggle = () => (timer === null ? play() : pause());

  button.addEventListener("click", toggle);
  slider.addEventListener("input", () => {
    pause();
    show(slider.valueAsNumber);
  });
  slider.addEventListener("keydown", (event) => {
    if (event.key === " ") {
      event.preventDefault();
      toggle();
    }
  });
  show(0);
}
