// Turns push on for this browser. The Console's list of devices, not the browser, says whether it is on.
"use strict";
(() => {
  const form = document.getElementById("this-device");
  const key = form.dataset.key;

  function show(state) {
    for (const part of form.querySelectorAll("[data-when]")) {
      part.hidden = !part.dataset.when.split(" ").includes(state);
    }
  }

  function base64url(buffer) {
    const text = btoa(String.fromCharCode(...new Uint8Array(buffer)));
    return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  }

  async function rowOf(subscription) {
    const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(subscription.endpoint));
    const hex = Array.from(new Uint8Array(hash), (byte) => byte.toString(16).padStart(2, "0")).join("");
    return document.querySelector(`[data-endpoint="${hex}"]`);
  }

  const hasOurKey = (subscription) => base64url(subscription.options.applicationServerKey) === key;

  async function turnOn() {
    show("working");
    // Before any other wait: Safari asks only while it is handling the tap.
    const permission = await Notification.requestPermission();
    if (permission !== "granted") return show(permission === "denied" ? "blocked" : "refused");
    await navigator.serviceWorker.register(form.dataset.worker);
    const { pushManager } = await navigator.serviceWorker.ready;
    const earlier = await pushManager.getSubscription();
    if (earlier && !hasOurKey(earlier)) await earlier.unsubscribe();
    const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
    const { endpoint, keys } = subscription.toJSON();
    for (const [name, value] of Object.entries({ endpoint, p256dh: keys.p256dh, auth: keys.auth })) {
      form.elements[name].value = value;
    }
    form.submit();
  }

  async function look() {
    if (!window.isSecureContext) return show("insecure");
    if (!navigator.serviceWorker || !window.PushManager || !window.Notification) return show("unsupported");
    if (Notification.permission === "denied") return show("blocked");
    const registration = await navigator.serviceWorker.getRegistration();
    const subscription = await registration?.pushManager.getSubscription();
    const row = subscription && hasOurKey(subscription) && (await rowOf(subscription));
    if (!row) return show("off");
    row.querySelector("[data-here]").hidden = false;
    // Turning off removes the row and leaves the subscription, which another organization may use.
    document.getElementById("turn-off").formAction = row.querySelector("form").getAttribute("action");
    show("on");
  }

  document.getElementById("turn-on").addEventListener("click", () => turnOn().catch(() => show("failed")));
  look().catch(() => show("off"));
})();
