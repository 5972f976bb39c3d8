// Trades the owner's token for a cookie.

const form = document.getElementById("signin");
const field = document.getElementById("token");

/** Returns why signing in failed, or null when it worked. */
async function signIn(token) {
  try {
    const response = await fetch("/signin", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ token }),
    });
    return response.ok ? null : (await response.json()).error.message;
  } catch {
    return "Indwell is not answering. Check that it is still running.";
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const problem = await signIn(field.value.trim());
  if (problem === null) {
    location.replace("/");
    return;
  }
  document.getElementById("problem").textContent = problem;
  field.setAttribute("aria-invalid", "true");
  field.focus();
  field.select();
});
