#pragma once

enum { NOT_MET = 3 };
