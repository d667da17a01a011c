{% load static %}// It shows notifications and nothing else. With no fetch handler, no page ever passes through it.
"use strict";

function ownPage(path) {
  const home = new URL("/", self.location.origin);
  try {
    const url = new URL(path ?? "/", home);
    return url.href.startsWith(home.href) ? url.href : home.href;
  } catch {
    return home.href;
  }
}

function newsOf(event) {
  try {
    return event.data.json() ?? {};
  } catch {
    return {};
  }
}

async function show(url) {
  // Never navigates an open window, which may hold a half-written form.
  const windows = await self.clients.matchAll({ type: "window" });
  const open = windows.find((client) => client.url === url);
  return open ? open.focus() : self.clients.openWindow(url);
}

self.addEventListener("install", () => self.skipWaiting());

// Every push shows something: Safari ends a subscription whose pushes do not.
self.addEventListener("push", (event) => {
  const news = newsOf(event);
  event.waitUntil(
    self.registration.showNotification(news.title || "Ravi Console", {
      body: news.body,
      tag: news.tag || "console",
      renotify: true,
      icon: "{% static 'icon-192.png' %}",
      data: ownPage(news.path),
    }),
  );
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(ownPage(event.notification.data)));
});
