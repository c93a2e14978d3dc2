#!/bin/sh
# Usage: man.sh NAME SECTION SUMMARY VERSION PAGE
# Prints a page of the manual as a man page.
set -eu

# Tables are too wide for a terminal, so each row becomes a definition: its first cell is the term,
# and the others follow under their headings. Links to other pages keep only their words.
sed -E 's/\[([^]]*)\]\([^)]*\)/\1/g' "$5" | awk -F ' *[|] *' -v name="$1" -v summary="$3" '
    /^# / { print "# NAME\n\n" name " - " summary "\n\n# DESCRIPTION"; next }
    /^## / { print "# " toupper(substr($0, 4)); next }
    !/^[|]/ { in_table = 0; print; next }
    !in_table { in_table = split($0, headings); next }
    /^[|]---/ { next }
    {
        text = $(NF - 1)
        for (i = 3; i < NF - 1; i++)
            if ($i != "")
                text = text " " headings[i] ": " $i "."
        print $2 "\n: " text "\n"
    }' | lowdown -s -Tman --out-no-smarty -M "title=$1" -M "section=$2" -M "source=Tamis $4"
