# Reads the public headers, as clang-format lays them out, and writes a C file. Compiled to
# assembly, that holds one line of text after "@@" for each fact that programs may rely on.
# Nothing is run, so a cross compiler will do.

function trim(text) {
    gsub(/[ \t]+/, " ", text)
    sub(/^ /, "", text)
    sub(/ $/, "", text)
    return text
}

# <%0> and <%1> in the text stand for the values of the two C expressions.
function fact(text, first, second) {
    gsub(/"/, "'", text)
    facts = facts "__asm__ volatile(\"\\n.ascii \\\"@@" text "\\\"\\n\" : : \"n\"((long long)(" \
        (first ? first : 0) ")), \"n\"((long long)(" (second ? second : 0) ")));\n"
}

function without_comments(line,    code, at) {
    while ((at = index(line, in_comment ? "*/" : "/*"))) {
        code = in_comment ? code : code substr(line, 1, at - 1)
        line = substr(line, at + 2)
        in_comment = !in_comment
    }
    return in_comment ? code : code line
}

function function_fact(kind, text,    name) {
    match(text, /vxsi?_[a-z0-9_]+\(/)
    name = substr(text, RSTART, RLENGTH - 1)
    if (name ~ /^vxs_/ || kind == "function") {
        fact(kind " " name ": " trim(substr(text, 1, RSTART - 1)) " " substr(text, RSTART + RLENGTH - 1))
        if (!has_comment) {
            fact("uncommented " name)
        }
    }
}

function enum_facts(name, body,    items, count, i) {
    if (name) {
        fact("enum " name ": <%0> bytes", "sizeof(" name ")")
    }
    count = split(body, items, ",")
    for (i = 1; i <= count; i++) {
        sub(/=.*/, "", items[i])
        constant_fact(trim(items[i]), name ? " of " name : "")
    }
}

function constant_fact(name, owner) {
    if (name ~ /^VXS_/ || (name && header ~ /layout/)) {
        fact("constant " name ": <%0>" owner, name)
    }
}

function member_fact(owner, name, type, is_placed) {
    fact("member " owner "." name ": " (is_placed ? "at <%0>, " : "") trim(type),
         "offsetof(" owner ", " name ")")
}

# One declaration, such as "double min[3], max[3]" or "void (*release)(void *user)".
function member_facts(owner, prefix, text, is_placed,    parts, count, i, base, name) {
    if (match(text, /\(\*[a-z0-9_]+\)/)) {
        member_fact(owner, prefix substr(text, RSTART + 2, RLENGTH - 3),
                    substr(text, 1, RSTART + 1) substr(text, RSTART + RLENGTH - 1), is_placed)
        return
    }
    match(text, /\**[a-z0-9_]+(\[|,|$)/)
    base = substr(text, 1, RSTART - 1)
    count = split(substr(text, RSTART), parts, ", ")
    for (i = 1; i <= count; i++) {
        match(parts[i], /[a-z0-9_]+/)
        name = substr(parts[i], RSTART, RLENGTH)
        member_fact(owner, prefix name,
                    base substr(parts[i], 1, RSTART - 1) substr(parts[i], RSTART + RLENGTH), is_placed)
    }
}

# The library fills in a view and all that it points to, so even their private members are fixed.
# Other structs with private members never reach it, and only their public members' types count.
function struct_facts(name, body,    parts, count, i, prefix, is_placed) {
    if (name ~ /^vxsi_/ && header !~ /layout|accessor/) {
        return
    }
    is_placed = body !~ /PRIVATE/ || name == "vxs_view" || name == "vxs_map"
    sub(is_placed ? "PRIVATE" : "PRIVATE.*", "", body)
    fact("struct " name)
    count = split(body, parts, ";")
    for (i = 1; i < count; i++) {
        if (sub(/struct [{]/, "", parts[i])) {
            match(body, /[}] [a-z0-9_]+/)
            prefix = substr(body, RSTART + 2, RLENGTH - 2) "."
        }
        if (parts[i] ~ /[}]/) {
            prefix = ""
        } else {
            member_facts(name, prefix, trim(parts[i]), is_placed)
        }
    }
    if (is_placed) {
        fact("size " name ": <%0> bytes, aligned to <%1>", "sizeof(" name ")", "_Alignof(" name ")")
    }
}

function declaration_facts(text,    name, body) {
    name = body = text
    sub(/.*[} ]/, "", name)
    sub(/^[^{]*[{]/, "", body)
    sub(/[}][^}]*$/, "", body)
    if (sub(/^VXS_API /, "", text)) {
        function_fact("function", text)
    } else if (sub(/^VXSI_INLINE /, "", text)) {
        function_fact("inline", text)
    } else if (text ~ /^(typedef )?enum .*[}]/) {
        enum_facts(name, body)
    } else if (text ~ /^typedef struct .*[}]/) {
        struct_facts(name, body)
    } else if (text !~ /^typedef char vxsi_/) {
        fact(text)
    }
}

FNR == 1 {
    header = FILENAME
    sub(/.*include\//, "", header)
    print "#include <" header ">"
    fact(header ~ /view\// ? "# " header : "header " header)
}

/^#define VXSI?_[A-Z0-9_]+ / {
    if ($3 ~ /^"/) {
        fact("constant " $2 ": " $3)
    } else if ($2 !~ /_(API|DECLS)$|^VXS_VERSION_/) {
        constant_fact($2, "")
    }
}

# Preprocessor lines, the bodies of inline functions, and the branch for NVRTC.
/^[{]$/ && pending {
    declaration_facts(trim(pending))
    pending = ""
    in_body = 1
}
/^#ifdef __CUDACC_RTC__/ { in_body = 1 }
in_body {
    in_body = !/^[}]$/ && !/^#define VXSI_INLINE/
    next
}
/^#|^VXS_(BEGIN|END)_DECLS/ { next }

{
    code = /^ +\/\* .* private\. \*\/$/ ? "PRIVATE" : without_comments($0)
    if (trim(code) && !pending) {
        has_comment = follows_comment
    }
    follows_comment = /\*\/$/ && !trim(code)
    pending = trim(pending " " code)
    gsub(/\( /, "(", pending)
    if (gsub(/[{]/, "{", pending) == gsub(/[}]/, "}", pending) && sub(/;$/, "", pending)) {
        declaration_facts(pending)
        pending = ""
    }
}

END {
    print "void facts(void)\n{\n" facts "}"
}
