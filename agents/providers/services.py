"""The model servers, one entry each: address, key, default models, prices and quirks.

docs/providers.md gives the date and source of the prices.
"""

from .entry import ApiKey, Dialect, Fallback, ListPrice, Provider

# A server that refuses for want of context has less room left than the limit, so the cost cap still holds.
WITHOUT_LIMIT = Fallback(r"maximum context length", {"limit_field": ""})
WITHOUT_SCHEMA = Fallback(r"schema|response_format|output_config|grammar", {"takes_schema": False})
WITH_NEWER_LIMIT = Fallback(r"max_completion_tokens", {"limit_field": "max_completion_tokens"})
CLAUDE_UNIONS = 16
CLAUDE_PNG_BYTES = 3_500_000
"""Claude takes 5 MB an image, in base64."""
LOCAL_TIMEOUT_SECONDS = 3_600
"""A laptop may write only a few tokens a second."""

OPENAI = Provider(
    name="openai",
    label="OpenAI",
    description="Use GPT models, with an OpenAI API key",
    abilities=("text", "image"),
    base_url="https://api.openai.com/v1",
    base_url_variable="OPENAI_BASE_URL",
    # Other keys in this variable are those of the user's own servers.
    key=ApiKey(variable="OPENAI_API_KEY", https_prefixes=("sk-proj-", "sk-svcacct-")),
    private_variables=("OPENAI_ADMIN_KEY", "OPENAI_CUSTOM_HEADERS"),
    default_model="gpt-6.2-sol",
    role_models={"inspector": "gpt-6-luna"},
    image_model="gpt-image-2.6-flare",
    prices={
        "gpt-6.2-astra": ListPrice(8, 40, 1.25),
        "gpt-6.2-sol": ListPrice(2, 10, 1.25),
        "gpt-6.1-terra": ListPrice(1, 5, 1.25),
        "gpt-6-luna": ListPrice(0.1, 0.5, 1.25),
    },
    image_prices={"gpt-image-2.6-flare": ListPrice(8, 30), "gpt-image-2.6-sunburst": ListPrice(8, 30)},
    dialect=Dialect(
        limit_field="max_completion_tokens",
        chat_fields={"store": False},
        picture_fields={"detail": "high"},
        header_variables={"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"},
        fallbacks=(WITHOUT_LIMIT,),
        serves_any_name=True,
    ),
)
ANTHROPIC = Provider(
    name="anthropic",
    label="Anthropic",
    description="Use Claude models, with an Anthropic API key",
    base_url="https://api.anthropic.com",
    key=ApiKey(variable="ANTHROPIC_API_KEY"),
    default_model="claude-sonnet-5-6",
    role_models={"inspector": "claude-haiku-5-5"},
    prices={
        "claude-fable-5-1": ListPrice(10, 50, 1.25),
        "claude-fable-5-2": ListPrice(8, 40, 1.25),
        "claude-opus-5-6": ListPrice(4, 20, 1.25),
        "claude-opus-5-5": ListPrice(4, 20, 1.25),
        "claude-sonnet-5-6": ListPrice(2, 10, 1.25),
        "claude-sonnet-5-5": ListPrice(2, 10, 1.25),
        "claude-haiku-5-5": ListPrice(0.1, 0.5, 1.25),
    },
    dialect=Dialect(
        protocol="anthropic_api",  # Its OpenAI-compatible endpoint ignores the schema.
        largest_png_bytes=CLAUDE_PNG_BYTES,
        takes_bounds=False,
        max_unions=CLAUDE_UNIONS,
        busy_statuses=(429, 529),
        fallbacks=(WITHOUT_SCHEMA,),
        timeout_seconds=1_800,
    ),
)
GEMINI = Provider(
    name="gemini",
    label="Gemini",
    description="Use Google's Gemini models, with a key from Google AI Studio",
    abilities=("text", "image"),
    base_url="https://generativelanguage.googleapis.com/v1beta/openai",
    key=ApiKey(variable="GEMINI_API_KEY"),
    default_model="gemini-3.8-flash",
    role_models={"inspector": "gemini-3.5-flash-lite"},
    image_model="gemini-3.1-flash-image",
    prices={
        "gemini-4-carbon": ListPrice(4, 20),
        "gemini-3.1-pro-preview": ListPrice(2, 12),
        "gemini-3.8-flash": ListPrice(1.5, 7.5),
        "gemini-3.5-flash-lite": ListPrice(0.3, 2.5),
    },
    image_prices={"gemini-3-pro-image": ListPrice(2, 120), "gemini-3.1-flash-image": ListPrice(0.5, 60)},
    dialect=Dialect(
        image_protocol="gemini_images",  # The compatible endpoint cannot paint from a picture.
        max_output_tokens=65_536,
        largest_png_bytes=1_500_000,  # A whole request may have 20 MB.
        takes_bounds=False,  # They multiply the states of its grammar, which it then refuses.
        busy_statuses=(429, 503),
        fallbacks=(Fallback(f"{WITHOUT_SCHEMA.complaint}|invalid argument", WITHOUT_SCHEMA.change),),
    ),
)
OPENROUTER = Provider(
    name="openrouter",
    label="OpenRouter",
    description="Use the models of many makers, with one OpenRouter key",
    abilities=("text", "image"),
    base_url="https://openrouter.ai/api/v1",
    key=ApiKey(variable="OPENROUTER_API_KEY"),
    default_model="openai/gpt-6.2-sol",
    image_model="google/gemini-3.1-flash-image",
    prices={
        "anthropic/claude-fable-5.2": ListPrice(8, 40, 1.25),
        "openai/gpt-6.2-astra": ListPrice(8, 40, 1.25),
        "openai/gpt-6.2-sol": ListPrice(2, 10, 1.25),
        "google/gemini-4-hydrogen": ListPrice(1.5, 7.5),
    },
    image_prices={
        "google/gemini-3-pro-image": ListPrice(2, 120),
        "google/gemini-3.1-flash-image": ListPrice(0.5, 60),
    },
    # Any maker's model may be behind it, so these are the strictest maker's limits.
    dialect=Dialect(
        image_protocol="openrouter_images",
        max_output_tokens=65_536,
        chat_fields={"provider": {"data_collection": "deny"}},
        largest_png_bytes=CLAUDE_PNG_BYTES,
        takes_bounds=False,
        max_unions=CLAUDE_UNIONS,
        fallbacks=(WITHOUT_LIMIT, WITHOUT_SCHEMA),
        key_path="/key",
    ),
)
OLLAMA = Provider(
    name="ollama",
    label="Ollama",
    description="Use a vision model that Ollama runs on your own machine",
    billing="free",
    base_url="http://localhost:11434",
    default_model="qwen3-vl:8b",
    dialect=Dialect(
        protocol="ollama_api",  # Its OpenAI-compatible endpoint cannot ask for a longer context.
        small_context=True,
        context_advice="choose a model with a longer context",
        timeout_seconds=LOCAL_TIMEOUT_SECONDS,
    ),
)
LM_STUDIO = Provider(
    name="lmstudio",
    label="LM Studio",
    description="Use a vision model that LM Studio serves on your own machine",
    billing="free",
    base_url="http://localhost:1234/v1",
    default_model="qwen/qwen3-vl-8b",
    dialect=Dialect(
        small_context=True,
        context_advice="load the model in LM Studio with a Context Length of 65536 or more",
        timeout_seconds=LOCAL_TIMEOUT_SECONDS,
    ),
)
COMPATIBLE = Provider(
    name="compatible",
    label="Compatible Server",
    description="Use any server that speaks OpenAI's protocol, such as llama.cpp, vLLM or a gateway",
    base_url="http://localhost:8080/v1",
    key=ApiKey(variable="DESIGN_LOOP_API_KEY", required=False, https_prefixes=()),
    default_model="default",
    dialect=Dialect(
        small_context=True,
        fallbacks=(WITHOUT_LIMIT, WITH_NEWER_LIMIT, WITHOUT_SCHEMA),
        timeout_seconds=LOCAL_TIMEOUT_SECONDS,
        serves_any_name=True,
    ),
)

SERVICES = (OPENAI, ANTHROPIC, GEMINI, OPENROUTER, OLLAMA, LM_STUDIO, COMPATIBLE)
"""Add at the end: Blender saves the preference as a position."""
