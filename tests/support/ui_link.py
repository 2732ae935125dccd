"""Reads a link from `cbridge open` as the Perfetto UI does, and asks cbridge's server for it."""
import http.client
import json
import re
import urllib.parse


def parse(text):
    page = urllib.parse.urlsplit(text.strip())
    assert page.fragment.startswith("!/?"), text
    link = dict(urllib.parse.parse_qsl(page.fragment[3:], strict_parsing=True))
    file = urllib.parse.urlsplit(link["url"])
    assert file.hostname == "127.0.0.1", text
    return {**link, "origin": f"{page.scheme}://{page.netloc}", "port": file.port,
            "target": file.path, "startupCommands": json.loads(link["startupCommands"])}


def ask(link, method="GET", target=None, headers=None):
    connection = http.client.HTTPConnection("127.0.0.1", link["port"], timeout=60)
    connection.request(method, target or link["target"], headers=headers or {})
    answer = connection.getresponse()
    return answer.status, dict(answer.getheaders()), answer.read()


def pins(link, path):
    """Whether the UI would pin the track at that place in its tree."""
    return any(command["id"] == "dev.perfetto.PinTracksByRegex" and command["args"][1] == "path"
               and re.search(command["args"][0], path) for command in link["startupCommands"])
