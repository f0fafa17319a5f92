"""Shows each finding in openai-agents with the package's own calls."""

from typing import Any

import redis.asyncio
from agents.extensions.memory import RedisSession

from confirming import Connect, finding, main
from replay_adapter import Setup
from servers import REDIS

HELLO: Any = {"role": "user", "content": "Hello"}


@finding("redis", [HELLO], "ResponseError: WRONGTYPE")
async def one_sessions_id_blocks_another(connect: Connect) -> object:
    options = await connect()
    await RedisSession("s:messages", **options).add_items([HELLO])
    await RedisSession("s", **options).add_items([HELLO])
    return await RedisSession("s", **options).get_items()


async def connect(backend: str, setup: Setup) -> Any:
    client = redis.asyncio.from_url(REDIS.url())
    setup.shared.setdefault("closers", []).append(client.aclose)
    return {"redis_client": client, "key_prefix": REDIS.prefix(setup)}


if __name__ == "__main__":
    main(connect)
