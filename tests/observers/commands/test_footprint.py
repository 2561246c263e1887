"""What a command line says about where its work can land."""

import os

import pytest

from effectspan.observers.commands.footprint import of_script


@pytest.mark.parametrize(
    "line",
    [
        "grep -rn 'x$y' . | sort | head -3 2>/dev/null",
        "git -C out --no-pager log -1 && git status --short",
        "sed -n '1,$p' notes.txt; awk '{print $1}' notes.txt",
        'for f in *.txt; do wc -l "$f"; done',
        "find . -name '*.md' >&2",
        "printf 'done %s\\n' $?",
        "cat list | xargs -n 1 wc -l",
        "find . -name '*.md' -exec grep -c x {} +",
        "node --version",
    ],
)
def test_these_only_read(work, line):
    assert of_script(line, str(work)).only_reads


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("sed -i 's/a$/b/' notes.txt", "notes.txt"),
        ("echo $HOME >> ../elsewhere", "../elsewhere"),
        ("cd out && rm old.md", "out/old.md"),
        ("cp notes.txt out", "out/notes.txt"),
        ("cp --target-directory=../there notes.txt", "../there"),
        ("rm out/*.md", "out"),
        ("LC_ALL=C timeout 5 sort -o sorted notes.txt", "sorted"),
        ("bash -ec 'cat > new <<EOF\ncurl $x\nEOF'", "new"),
        ("find out -name x -delete", "out"),
        ("find ../there -name '*.py' -exec sed -i s/a/b/ {} ';'", "../there"),
        ("grep -rl a ../there | xargs -r sed -i s/a/b/", "../there"),
        ("tar xzf a.tgz -C ../there", "../there"),
    ],
)
def test_these_write_only_where_they_say(work, line, path):
    found = of_script(line, str(work))
    assert found.is_whole
    assert os.path.abspath(path) in found.paths


@pytest.mark.parametrize(
    "line",
    [
        "curl localhost",
        "./cp a b",
        "git push",
        "git --git-dir=../other commit",
        "echo x > $TARGET",
        'cp notes.txt "$TARGET"',
        "rm $(cat list)",
        "rm `cat list`",
        'echo "$(deploy)"',
        "cd $THERE; touch a",
        "cat list | xargs rm",
        "find . -exec deploy {} +",
        "awk '{print > \"other\"}' notes.txt",
        "sed 's/a/b/w other' notes.txt",
        "echo x > /dev/tcp/localhost/1",
        "cp a b &",
        "chmod 600 notes.txt",
        "sh script.sh",
        "tar cf host:backup.tar .",
        "find . | xargs curl",
    ],
)
def test_these_could_do_anything(work, line):
    assert not of_script(line, str(work)).is_whole
