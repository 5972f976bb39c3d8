"""The sidecar of a language or vision model: llama.cpp's own server."""

import threading

import xllamacpp

from indwell.models import child


def main() -> None:
    orders = child.take_orders()
    devices = xllamacpp.get_device_info()
    gpus = [device for device in devices if device["type"].name.endswith("GPU")]
    params = xllamacpp.CommonParams()
    params.model.path = orders["model"]
    params.api_keys = [orders["key"]]
    params.port = 0
    params.n_ctx = orders["context_tokens"]
    params.n_parallel = 1
    params.n_threads_http = 4
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = orders["threads"]
    params.cache_ram_mib = 0
    params.ui = params.endpoint_slots = False
    params.verbosity = 1  # Errors only: higher levels can quote the conversation.
    if projector := orders.get("projector"):
        params.mmproj.path = projector
        params.warmup = False  # Someone is already waiting.
    if not gpus:
        params.fit_params = False
        params.n_ubatch = 128
        if not projector:
            # On a processor, flash attention is slower for the few tokens that a turn adds. A picture has a thousand.
            params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        # The weights are repacked on loading, so a mapped file would be resident twice.
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    server = xllamacpp.Server(params)
    device = f"{gpus[0]['name']} ({gpus[0]['description']})" if gpus else "CPU"
    child.report_ready(int(server.listening_address.rsplit(":", 1)[1]), device)
    threading.Event().wait()


if __name__ == "__main__":
    main()
