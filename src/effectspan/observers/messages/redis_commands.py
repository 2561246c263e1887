"""What a Redis command did, judged by its reply."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from effectspan.model.effects import Effect
from effectspan.model.values import EffectKind, Evidence
from effectspan.observers import uris


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READS = _words("""
    GET MGET GETRANGE GETBIT STRLEN SUBSTR LCS EXISTS TYPE TTL PTTL EXPIRETIME PEXPIRETIME KEYS SCAN RANDOMKEY DUMP
    TOUCH DBSIZE OBJECT MEMORY BITCOUNT BITPOS BITFIELD_RO PFCOUNT SORT_RO EVAL_RO EVALSHA_RO FCALL_RO
    HGET HMGET HGETALL HKEYS HVALS HLEN HEXISTS HSTRLEN HSCAN HRANDFIELD HTTL HPTTL LRANGE LLEN LINDEX LPOS
    SMEMBERS SISMEMBER SMISMEMBER SCARD SSCAN SRANDMEMBER SINTER SINTERCARD SUNION SDIFF XPENDING
    ZRANGE ZREVRANGE ZRANGEBYSCORE ZREVRANGEBYSCORE ZRANGEBYLEX ZREVRANGEBYLEX ZSCORE ZMSCORE ZRANK ZREVRANK ZCARD
    ZCOUNT ZLEXCOUNT ZSCAN ZRANDMEMBER ZINTER ZINTERCARD ZUNION ZDIFF XRANGE XREVRANGE XLEN XREAD XREADGROUP XINFO
    GEOPOS GEODIST GEOHASH GEOSEARCH JSON.GET JSON.MGET JSON.TYPE FT.SEARCH FT.AGGREGATE FT.INFO TS.GET TS.RANGE VSIM
    PING ECHO INFO TIME AUTH HELLO SELECT CLIENT COMMAND ROLE LASTSAVE PUBSUB SCRIPT WATCH UNWATCH WAIT QUIT SLOWLOG
""")
_SENDS = _words("XADD PUBLISH SPUBLISH LPUSH RPUSH LPUSHX RPUSHX")
_DELETES = _words("DEL UNLINK GETDEL FLUSHDB FLUSHALL")
_ALWAYS = _words("""
    SETEX PSETEX MSET GETSET APPEND SETRANGE SETBIT INCR INCRBY INCRBYFLOAT DECR DECRBY HSET HMSET HINCRBY HINCRBYFLOAT
    LSET LTRIM ZINCRBY RENAME RESTORE FLUSHDB FLUSHALL JSON.MSET JSON.MERGE TS.ADD
""")
_UNLESS_ZERO = _SENDS | _words("""
    SETNX MSETNX HSETNX DEL UNLINK HDEL SADD SREM SMOVE ZREM ZREMRANGEBYSCORE ZREMRANGEBYRANK ZREMRANGEBYLEX LREM
    LINSERT XDEL XTRIM XACK EXPIRE PEXPIRE EXPIREAT PEXPIREAT PERSIST RENAMENX COPY MOVE PFADD JSON.SET JSON.DEL
""")
_UNLESS_NOTHING = _words("""
    GETDEL LPOP RPOP BLPOP BRPOP LMOVE BLMOVE RPOPLPUSH BRPOPLPUSH LMPOP SPOP ZPOPMIN ZPOPMAX BZPOPMIN BZPOPMAX
""")


def server_uri(settings: Mapping[str, Any]) -> str:
    """From a connection pool's settings."""
    host, port = str(settings.get("host", "localhost")).lower(), settings.get("port", 6379)
    return f"{uris.origin('redis', host, None if 'path' in settings else port)}/{settings.get('db') or 0}"


def key_uri(server: str, key: object) -> str:
    return f"{server}/{uris.masked(_text(key), ':')}"


def is_read(command: Sequence[Any]) -> bool:
    return _name(command) in _READS


def outcome(server: str, command: Sequence[Any], reply: Any) -> Effect | str | None:
    """An effect, a gap, or nothing."""
    name = _name(command)
    is_script = name in ("EVAL", "EVALSHA", "FCALL") and type(reply).__name__ != "NoScriptError"
    if name in _READS or (isinstance(reply, Exception) and not is_script):  # A script that fails keeps its writes.
        return None
    applied = _applied(name, command, reply)
    if applied is None:
        return f"ran {name if name.replace('.', '').isalpha() else 'a command'} on {server}, which may be a write"
    if not applied:
        return None
    uri, exact = (
        (server, "") if name.startswith("FLUSH") else (key_uri(server, command[1]), f"{server}/{_text(command[1])}")
    )
    if name in _SENDS:
        return Effect(EffectKind.MESSAGE, uri, "sent", Evidence.ACKNOWLEDGED, exact_uri=exact)
    return Effect(
        EffectKind.DB, uri, "deleted" if name in _DELETES else "modified", Evidence.ACKNOWLEDGED, exact_uri=exact
    )


class CacheMisses:
    """The keys that a tool call looked for in vain. To store one of them for a while is to fill a cache."""

    def __init__(self) -> None:
        self._keys: deque[tuple[str, str]] = deque(maxlen=256)

    def allowing_for(
        self, server: str, command: Sequence[Any], reply: Any, found: Effect | str | None
    ) -> Effect | str | None:
        """The command's outcome. Unless the key says that it is a cache's, it may also be a reminder or a hold."""
        name = _name(command)
        if name == "GET" and reply is None:
            self._keys.append((server, _text(command[1])))
        expires = name in ("SETEX", "PSETEX") or (name == "SET" and _options(command[3:]) & {"EX", "PX"})
        if not (found and expires and (server, key := _text(command[1])) in self._keys):
            return found
        return None if "cache" in key.lower() else f"stored a key for a while on {server}, which may only fill a cache"


def _applied(name: str, command: Sequence[Any], reply: Any) -> bool | None:
    if name == "SET":
        options = _options(command[3:])
        if "GET" not in options:
            return bool(reply)
        return reply is None if "NX" in options else reply is not None or "XX" not in options
    if name == "ZADD":  # Its reply counts new members only, unless it is asked to count changes.
        options = _options(command[2:5])
        if reply or options & {"NX", "CH"}:
            return bool(reply)
        return None if options & {"XX", "GT", "LT"} else True
    if name in _UNLESS_ZERO:
        return bool(reply) and reply != -1
    if name in _UNLESS_NOTHING:
        return reply not in (None, [], set())
    return True if name in _ALWAYS else None


def _name(command: Sequence[Any]) -> str:
    return _text(command[0]).partition(" ")[0].upper()


def _options(words: Sequence[Any]) -> set[str]:
    return {_text(word).upper() for word in words}


def _text(word: object) -> str:
    return bytes(word).decode(errors="replace") if isinstance(word, bytes | memoryview) else str(word)
