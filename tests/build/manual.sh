#!/bin/bash
# The manual page is well formed and whole, and its examples run.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

[[ -z ${VOXSPAN_TEST_SKIP_HEAVY:-} ]] || skip_all "VOXSPAN_TEST_SKIP_HEAVY is set"
page=${top_builddir:?}/tools/voxspan.1

cat >odd <<'END'
#!/bin/sh
printf '%s\n' '  --odd-one A|b  .starts a\,b "c" ^d ~e '\''f'\'
END
chmod +x odd
is "roff's own characters are escaped" \
    "$(echo '.\" Generated: options' | bash "$top_srcdir/tools/make-manual" ./odd | sed -n 3,4p)" \
    '\fB\-\-odd\-one\fR \fIA\fR|\fBb\fR
\&.starts a\e,b \(dqc\(dq \(had \(tie \(aqf\(aq'

if ! command -v mandoc >/dev/null; then
    skip "the page is well formed" "no mandoc"
    plan
    exit
fi
check "the page is well formed" mandoc -Tlint "$page"
mandoc -Tascii -Owidth=200 "$page" | sed 's/.\x08//g' >page.txt

# Every step's help, word for word but for spaces and capitals.
squeezed() {
    tr -d ' \n' | tr '[:upper:]' '[:lower:]'
}
whole=$(squeezed <page.txt)
missing=
for step in $(voxspan help run | awk '/^  -/ { print $1 }'); do
    [[ $whole == *"$(voxspan help "$step" | sed '1s/^Usage://; 2s/$/./' | squeezed)"* ]] || missing+=$step
done
is "it renders the help of every step, up to ${step-}" "$missing${step:+.}" .

examples=$(sed -n '/^EXAMPLES/,/^[A-Z]/ { /^ *\(voxspan \|-\)/p }' page.txt)
have_png || examples=$(grep -v '\.png' <<<"$examples")
check "the examples run" env PATH="${VOXSPAN%/*}:$PATH" bash -ec "$examples"
check "  and write their files" test -s hollow.stl -a -s soft.nvdb

plan
