"""Makes the connection pool for a cluster: TLS that is verified as kubectl does it, and the way through a proxy."""

from __future__ import annotations

import ssl
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..._core.errors import InputError
from ..._core.packages import require
from ..._net.tls import verify_like_kubectl


class Tls(NamedTuple):
    verifies: bool
    server_name: str | None = None
    # Paths of files.
    authority: str | None = None
    certificate: str | None = None
    key: str | None = None


class Proxy(NamedTuple):
    url: str
    headers: Mapping[str, str]


def open_pool(tls: Tls, proxy: Proxy | None, size: int) -> Any:
    urllib3, context = require("urllib3"), _tls_context(tls)
    settings = {"ssl_context": context, "cert_reqs": context.verify_mode, "maxsize": size}
    if tls.server_name:
        settings["server_hostname"] = tls.server_name
    if proxy is None:
        return urllib3.PoolManager(**settings)
    if proxy.url.lower().startswith("socks"):
        require("socks")
        return require("urllib3.contrib.socks").SOCKSProxyManager(proxy.url, **settings)
    # A proxy that speaks TLS is verified like the server. urllib3 1.26 leaves the check of its name to the context.
    proxy_context = _tls_context(tls) if proxy.url.lower().startswith("https:") else None
    if proxy_context:
        proxy_context.check_hostname = tls.verifies
    return urllib3.ProxyManager(proxy.url, proxy_headers=proxy.headers, proxy_ssl_context=proxy_context, **settings)


def _tls_context(tls: Tls) -> ssl.SSLContext:
    verify_mode = ssl.CERT_REQUIRED if tls.verifies else ssl.CERT_NONE
    context: ssl.SSLContext = require("urllib3").util.ssl_.create_urllib3_context(cert_reqs=verify_mode)
    verify_like_kubectl(context)
    try:
        if tls.authority:
            context.load_verify_locations(tls.authority)
        elif tls.verifies:
            context.load_default_certs()
    except ssl.SSLError:
        raise InputError(
            "The certificate authority is not a certificate in PEM form; check ca_cert, or the kubeconfig's "
            "certificate-authority or certificate-authority-data."
        ) from None
    try:
        if tls.certificate:
            # Without a password, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(tls.certificate, tls.key, password="")
    except ssl.SSLError:
        raise InputError(
            "The client certificate and its key cannot be used; give a pair that belongs together, in PEM form and "
            "without a password."
        ) from None
    return context
